/** Stands in for a provider. What it has done stays done, whatever becomes of our transaction. */
export class Payments {
  movements = [];
  isDown = false;

  async charge(orderId, cents) {
    this.#move(orderId, cents);
  }

  async refund(orderId, cents) {
    this.#move(orderId, -cents);
  }

  #move(orderId, cents) {
    if (this.isDown) throw new Error("the payment provider is down");
    this.movements.push({ orderId, cents });
  }
}
