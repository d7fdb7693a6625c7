import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { showRange, type Figure, type Unit } from "../core/figure";
import * as format from "../core/format";
import { jumpTo, paramName, setParams, useRoute } from "../core/route";
import { Meter, Value } from "./Figure";
import { Grid, type Column, type GridProps } from "./Grid";

function sorted<Row>(rows: Row[], key: Column<Row>["sort"], descending: boolean): Row[] {
  if (!key) return rows;
  return [...rows].sort((a, b) => {
    const [x, y] = [key(a), key(b)];
    if (x == null || y == null) return +(x == null) - +(y == null);
    return (x < y ? -1 : +(x > y)) * (descending ? -1 : 1);
  });
}

/** A grid that sorts by a click on a heading. The rows start in the order given. */
export function Table<Row>(props: GridProps<Row>): JSX.Element {
  const name = paramName(props.label, "sort");
  const chosen = useRoute().params[name] ?? "";
  const order = { title: chosen.replace(/^-/, ""), descending: chosen.startsWith("-") };
  const key = props.columns.find(({ title }) => title === order.title)?.sort;
  const rows = useMemo(() => sorted(props.rows, key, order.descending), [props.rows, chosen]);
  const isSorted = (column: Column<Row>) => column.sort != null && column.title === order.title;

  function heading(column: Column<Row>): JSX.Element | undefined {
    const descending = isSorted(column) ? !order.descending : !!column.right;
    return (
      column.sort && (
        <button onClick={() => setParams({ [name]: (descending ? "-" : "") + column.title })}>
          {column.title}
          {isSorted(column) && <span aria-hidden="true">{order.descending ? "↓" : "↑"}</span>}
        </button>
      )
    );
  }

  const direction = order.descending ? "descending" : "ascending";
  return (
    <Grid
      {...props}
      rows={rows}
      heading={heading}
      order={(column) => (isSorted(column) ? direction : undefined)}
    />
  );
}

export function textColumn<Row>(
  title: string,
  of: (row: Row) => string | null | undefined,
  width?: number,
): Column<Row> {
  return {
    title,
    width,
    cell: (row) => format.printable(of(row) ?? ""),
    sort: (row) => of(row)?.toLowerCase(),
  };
}

export function countColumn<Row>(
  title: string,
  of: (row: Row) => number | null | undefined,
  width = 84,
): Column<Row> {
  const cell = (row: Row) => {
    const number = of(row);
    return number == null ? "" : format.count(number);
  };
  return { title, width, right: true, cell, sort: of };
}

export function figureColumn<Row>(
  title: string,
  of: (row: Row) => Figure | undefined,
  unit: Unit = "count",
  width = 110,
): Column<Row> {
  const cell = (row: Row) => <Value figure={of(row)} unit={unit} terse />;
  return { title, width, right: true, cell, sort: (row) => of(row)?.value };
}

/** A sampled figure, and its interval in a column of its own. */
export function estimateColumns<Row>(
  title: string,
  of: (row: Row) => Figure,
  unit: Unit,
  missing?: (row: Row) => string,
): Column<Row>[] {
  const value = (row: Row) => <Value figure={of(row)} unit={unit} terse bare />;
  const interval = (row: Row) => (
    <span class="muted">{showRange(of(row), unit) || missing?.(row)}</span>
  );
  return [
    { ...figureColumn(title, of, unit, 72), cell: value },
    { title: "95 % interval", width: 132, right: true, cell: interval },
  ];
}

/** A link to a stretch of the timeline, such as a row's longest run. */
export function jumpColumn<Row>(
  label: string,
  of: (row: Row) => [cycle: number | null | undefined, span: number | null | undefined],
): Column<Row> {
  function cell(row: Row): JSX.Element | null {
    const [cycle, span] = of(row);
    if (cycle == null) return null;
    return (
      <button
        class="link"
        title="Show it on the timeline"
        onClick={(event) => (event.stopPropagation(), jumpTo(cycle, span ?? undefined))}
      >
        {label}
      </button>
    );
  }
  return { title: "", right: true, width: 16 + 7 * label.length, cell };
}

/** A share as a bar, pale across its range. `full` is the share that fills it. */
export function barColumn<Row>(
  of: (row: Row) => Figure | undefined,
  full = 1,
  width = 110,
  token?: (row: Row) => string | undefined,
): Column<Row> {
  const cell = (row: Row) => {
    const { value, low, high } = of(row) ?? {};
    return (
      value != null && (
        <Meter share={(low ?? value) / full} upTo={(high ?? value) / full} token={token?.(row)} />
      )
    );
  };
  return { title: "", width, cell };
}
