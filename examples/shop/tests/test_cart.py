import unittest

from shop.cart import Cart, Product
from shop.inventory import Inventory

TEA = Product("tea", 450)
MUG = Product("mug", 1200)


class CartTest(unittest.TestCase):
    def setUp(self) -> None:
        self.cart = Cart()
        self.cart.add(TEA, 2)

    def test_adding_again_raises_the_quantity(self) -> None:
        self.cart.add(TEA)
        self.assertEqual(self.cart.subtotal(), 1350)

    def test_the_total_includes_tax_and_shipping(self) -> None:
        self.cart.add(MUG)
        self.assertEqual(self.cart.total(), 3015)

    def test_checking_out_takes_the_stock(self) -> None:
        inventory = Inventory()
        inventory.restock("tea", 5)
        self.cart.check_out(inventory)
        self.assertEqual(inventory.available("tea"), 3)
