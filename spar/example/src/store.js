/** Rows in memory. A transaction's writes are kept only if it finishes. */
export class Store {
  #rows = new Map();

  get(id) {
    return structuredClone(this.#rows.get(id));
  }

  async transaction(work) {
    const staged = new Map();
    const result = await work({
      get: (id) => structuredClone(staged.get(id)) ?? this.get(id),
      put: (row) => staged.set(row.id, structuredClone(row)),
    });
    for (const [id, row] of staged) this.#rows.set(id, row);
    return result;
  }
}
