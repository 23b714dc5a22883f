// What the browser keeps. All its tabs share it.

export const load = key => JSON.parse(localStorage.getItem(key));
export const save = (key, value) => localStorage.setItem(key, JSON.stringify(value));
export const forget = key => localStorage.removeItem(key);

// loadAll returns the values whose keys have the prefix, in order of key.
export const loadAll = prefix => Object.keys(localStorage).filter(key => key.startsWith(prefix)).sort().map(load).filter(Boolean);

// onChange calls listener when another tab changes a key that has the prefix.
export const onChange = (prefix, listener) => addEventListener('storage', ({key}) => key?.startsWith(prefix) && listener());

export const randomWord = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(36).padStart(4, '0').slice(-4);
