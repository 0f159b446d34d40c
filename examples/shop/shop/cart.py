"""What a customer is about to buy."""

from __future__ import annotations

from dataclasses import dataclass

from shop import pricing
from shop.inventory import Inventory


@dataclass(frozen=True)
class Product:
    """Something for sale."""

    sku: str
    price: int


class Cart:
    """Products and their quantities."""

    def __init__(self) -> None:
        self._quantities: dict[Product, int] = {}

    def add(self, product: Product, quantity: int = 1) -> None:
        """Put a product in the cart, on top of any that are there."""
        self._quantities[product] = self._quantities.get(product, 0) + quantity

    def subtotal(self) -> int:
        """Return the price of the goods alone."""
        return sum(
            pricing.line_total(product.price, quantity)
            for product, quantity in self._quantities.items()
        )

    def total(self, coupon: str | None = None, express: bool = False) -> int:
        """Return the amount to pay, with tax and delivery."""
        goods = pricing.apply_coupon(self.subtotal(), coupon)
        return pricing.with_tax(goods) + pricing.shipping(goods, express)

    def check_out(self, inventory: Inventory) -> int:
        """Take the goods off the shelves, empty the cart and return the amount due."""
        due = self.total()
        for product, quantity in self._quantities.items():
            inventory.take(product.sku, quantity)
        self._quantities.clear()
        return due
