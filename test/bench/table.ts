export interface Row {
  measure: string;
  value: number;
  unit: string;
  /** `multiplied` is worked out from measurements or from the plan, and not itself observed. */
  how: 'measured' | 'multiplied';
  atMost?: number;
  atLeast?: number;
  /** Absent where there is no target. */
  met?: boolean;
  note?: string;
}

export function row(measure: string, value: number, unit: string, more: Partial<Row> = {}): Row {
  const { atMost = Infinity, atLeast = -Infinity } = more;
  const judged = more.atMost !== undefined || more.atLeast !== undefined;
  return {
    measure,
    value: Number(value.toPrecision(3)),
    unit,
    how: 'measured',
    ...more,
    ...(judged && { met: value <= atMost && value >= atLeast }),
  };
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]): number => sum(values) / values.length;
export const nodes = (size: number): string => `${size.toLocaleString('en-US')} nodes`;

export function tableOf(rows: Row[]): string {
  const lines = [
    ['Measure', 'Value', 'Target', '', 'Notes'],
    ...rows.map(({ measure, value, unit, how, atMost, atLeast, met, note }) => [
      measure,
      `${value} ${unit}`,
      atMost !== undefined ? `<= ${atMost}` : atLeast !== undefined ? `>= ${atLeast}` : '',
      met === undefined ? '' : met ? 'met' : 'MISSED',
      [how === 'multiplied' && 'multiplied out', note].filter(Boolean).join('; '),
    ]),
  ];
  const widths = lines[0]!.map((_, column) => Math.max(...lines.map((line) => line[column]!.length)));
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
