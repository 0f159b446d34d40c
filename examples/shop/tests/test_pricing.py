import unittest

from shop import pricing


class PricingTest(unittest.TestCase):
    def test_a_few_items_cost_the_full_price(self) -> None:
        self.assertEqual(pricing.line_total(250, 3), 750)

    def test_bulk_orders_are_cheaper(self) -> None:
        self.assertEqual(pricing.line_total(250, 20), 4250)

    def test_a_coupon_lowers_the_amount(self) -> None:
        self.assertEqual(pricing.apply_coupon(2000, "welcome"), 1500)

    def test_large_orders_ship_free(self) -> None:
        self.assertEqual(pricing.shipping(8000, express=False), 0)
