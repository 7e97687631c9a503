import assert from "node:assert/strict";
import { test } from "node:test";

import { Orders } from "../src/orders.js";
import { Payments } from "../src/payments.js";
import { Store } from "../src/store.js";

test("an order is charged once, and can then be shipped", async () => {
  const orders = new Orders(new Store(), new Payments());
  await orders.place("a", 1200);
  await assert.rejects(orders.place("a", 1200));
  await orders.ship("a");
  assert.equal(orders.store.get("a").status, "shipped");
  assert.deepEqual(orders.payments.movements, [{ orderId: "a", cents: 1200 }]);
});

test("an order whose charge fails cannot be shipped", async () => {
  const orders = new Orders(new Store(), new Payments());
  orders.payments.isDown = true;
  await assert.rejects(orders.place("a", 1200));
  await assert.rejects(orders.ship("a"));
});
