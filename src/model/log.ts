/** Takes one change of state. `event` is a stable snake_case name. */
export type Log = (level: 'info' | 'warn' | 'error', event: string, fields?: Record<string, unknown>) => void;
