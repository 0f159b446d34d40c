export interface Visitor {
  age: number;
  card?: { discount: number };
}

const FULL_PRICE = 12;

export function price(visitor: Visitor): number {
  if (visitor.age < 6) {
    return 0;
  }
  const base = visitor.age >= 65 ? FULL_PRICE / 2 : FULL_PRICE;
  return base - (visitor.card?.discount ?? 0);
}

export function total(visitors: Visitor[]): number {
  const prices = visitors.map(price).filter((each) => each > 0);
  const sum = prices.reduce((a, b) => a + b, 0);
  return prices.length >= 10 ? sum * 0.9 : sum;
}
