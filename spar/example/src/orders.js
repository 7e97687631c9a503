export class Orders {
  constructor(store, payments) {
    this.store = store;
    this.payments = payments;
  }

  async place(id, cents) {
    await this.store.transaction((rows) => {
      if (rows.get(id)) throw new Error(`order ${id} exists already`);
      rows.put({ id, cents, status: "pending" });
    });
    await this.payments.charge(id, cents);
    await this.store.transaction((rows) => rows.put({ ...rows.get(id), status: "paid" }));
  }

  async ship(id) {
    await this.store.transaction((rows) => {
      const order = rows.get(id);
      if (order?.status !== "paid") throw new Error(`order ${id} is not paid`);
      rows.put({ ...order, status: "shipped" });
    });
  }
}
