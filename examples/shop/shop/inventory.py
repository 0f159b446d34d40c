"""What is on the shelves."""

REORDER_LEVEL = 3


class OutOfStockError(Exception):
    """More was asked for than the shelves hold."""


class Inventory:
    """The number of items in stock for each product."""

    def __init__(self) -> None:
        self._stock: dict[str, int] = {}

    def take(self, sku: str, count: int) -> int:
        """Remove items from the shelf and return how many are left."""
        available = self.available(sku)
        if count > available:
            raise OutOfStockError(f"only {available} of {sku} left")
        self._stock[sku] = available - count
        return self._stock[sku]

    def restock(self, sku: str, count: int) -> None:
        """Put a delivery on the shelf."""
        if count <= 0:
            raise ValueError("a delivery holds at least one item")
        self._stock[sku] = self.available(sku) + count

    def available(self, sku: str) -> int:
        """Return how many items can be sold."""
        return self._stock.get(sku, 0)

    def to_reorder(self) -> list[str]:
        """Return the products that are running low."""
        return sorted(sku for sku, left in self._stock.items() if left < REORDER_LEVEL)
