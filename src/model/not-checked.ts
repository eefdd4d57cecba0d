import type { Family, Path, Protocol, Variant } from './terms.ts';

/** A blind spot: one kind of check that tells nothing here. Plain JSON. */
export interface NotChecked {
  variant: Variant;
  path: string;
  /** `any` where the whole path is not checked. */
  protocol: string;
  family: Family;
  /** As `never_worked` or `forbidden`. docs/architecture.md lists them. */
  reason: string;
  /** Why, and what to do about it. */
  message: string;
  /** It gives a warning, which the setting `acknowledge` would end. */
  warns: boolean;
  /** The entry of the setting `services` that it is about, as `namespace/name:port`. */
  service?: string;
}

/** An entry of `disable`, written `PATH` or `PATH/FAMILY`. */
export interface DisabledPath {
  path: Path;
  family?: Family;
}

/** An entry of `acknowledge`, written `PATH` or `PATH/PROTOCOL`. */
export interface AcknowledgedPath {
  path: Path;
  protocol?: Protocol;
}

export const isDisabled = (disabled: DisabledPath[], check: { path: Path; family: Family }): boolean =>
  disabled.some(({ path, family = check.family }) => path === check.path && family === check.family);
