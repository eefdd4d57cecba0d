// What one team sees.
export const isNamespaceName = (name: string): boolean => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name);
export const NAMESPACE_RULE = 'it must be a Kubernetes name: up to 63 lower-case letters, digits and dashes';
