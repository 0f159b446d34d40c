import unittest

from shop.inventory import Inventory, OutOfStockError


class InventoryTest(unittest.TestCase):
    def setUp(self) -> None:
        self.inventory = Inventory()
        self.inventory.restock("tea", 5)

    def test_taking_lowers_the_stock(self) -> None:
        self.inventory.take("tea", 3)
        self.assertEqual(self.inventory.available("tea"), 2)

    def test_taking_too_many_is_refused(self) -> None:
        with self.assertRaises(OutOfStockError):
            self.inventory.take("tea", 9)

    def test_only_low_stock_is_reordered(self) -> None:
        self.inventory.restock("mug", 2)
        self.assertEqual(self.inventory.to_reorder(), ["mug"])
