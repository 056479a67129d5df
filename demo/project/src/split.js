export function split() {}
