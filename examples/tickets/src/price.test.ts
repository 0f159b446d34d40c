import { expect, test } from "vitest";
import { price, total } from "./price";

test("a small child is free", () => {
  expect(price({ age: 3 })).toBe(0);
});

test("a senior pays half", () => {
  expect(price({ age: 70 })).toBe(6);
});

test("a family pays for its adults", () => {
  expect(total([{ age: 40 }, { age: 38 }, { age: 2 }])).toBe(24);
});
