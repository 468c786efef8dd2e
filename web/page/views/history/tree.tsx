/** The version tree, as lines beside a list that has the newest first. */

type Version = { id: number; parent: number | null };
/** For each column, the version that its line is on the way to: above the row's dot, and below it. */
export type Junction = { id: number; column: number; above: (number | null)[]; below: (number | null)[] };

export const MOST_COLUMNS = 6;
const COLUMN_REM = 0.75;

export function junctionsOf(versions: Version[]): Junction[] {
  let lines: (number | null)[] = [];
  return versions.map(({ id, parent }) => {
    const above = lines;
    const column = [above.indexOf(id), above.indexOf(null), above.length].find((index) => index >= 0) ?? 0;
    lines = above.map((wanted) => (wanted === id ? null : wanted));
    lines[column] = parent;
    return { id, column, above, below: lines };
  });
}

export function Branches({ junction, columns }: { junction: Junction; columns: number }) {
  const { id, column, above, below } = junction;
  const x = (index: number) => Math.min(index, MOST_COLUMNS - 1) + 0.5;
  const arriving = above.map((wanted, index) => {
    if (wanted === null) return "";
    return wanted === id ? `M${x(index)} 0Q${x(index)} 1 ${x(column)} 1` : `M${x(index)} 0V2`;
  });
  const leaving = below[column] === null ? "" : `M${x(column)} 1V2`;
  return (
    <svg
      class="branches"
      viewBox={`0 0 ${columns} 2`}
      preserveAspectRatio="none"
      style={{ width: `${columns * COLUMN_REM}rem` }}
      aria-hidden="true"
    >
      <path d={arriving.join("") + leaving} />
      {/* A line of no length, since a circle would be stretched with the row. */}
      <path class="dot" d={`M${x(column)} 1h0.001`} />
    </svg>
  );
}
