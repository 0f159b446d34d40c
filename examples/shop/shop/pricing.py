"""Discounts, shipping and tax."""

from __future__ import annotations

BULK_QUANTITY = 10
BULK_PERCENT = 15
FREE_SHIPPING_FROM = 5000
SHIPPING = 495
TAX_PERCENT = 20
COUPONS = {"WELCOME": 500}


def percent_of(amount: int, percent: int) -> int:
    """Return a share of an amount, with half a cent rounded up."""
    return (amount * percent + 50) // 100


def line_total(unit_price: int, quantity: int) -> int:
    """Return the price of several of one product, which is lower in bulk."""
    total = unit_price * quantity
    if quantity >= BULK_QUANTITY:
        total -= percent_of(total, BULK_PERCENT)
    return total


def apply_coupon(amount: int, code: str | None) -> int:
    """Return what is left to pay after a coupon."""
    if code is None:
        return amount
    return max(amount - COUPONS[code.upper()], 0)


def shipping(amount: int, express: bool) -> int:
    """Return the cost of delivery. Express is never free."""
    if express:
        return SHIPPING * 2
    return 0 if amount >= FREE_SHIPPING_FROM else SHIPPING


def with_tax(amount: int) -> int:
    """Return an amount with sales tax added."""
    return amount + percent_of(amount, TAX_PERCENT)
