/** Keeps input that has not been sent, across pages and reloads. A draft is given back only to its owner, such as one run. */
export function draft(name, owner) {
  return {
    read() {
      const kept = JSON.parse(localStorage.getItem(name));
      return kept?.owner === owner ? kept.value : null;
    },
    write: value => localStorage.setItem(name, JSON.stringify({ owner, value })),
  };
}
