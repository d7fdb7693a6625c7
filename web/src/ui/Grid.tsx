/** Rows of one height, of which only those in sight are in the document. */
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import { useSize } from "./size";

export const ROW_HEIGHT = 22;
const HEAD_HEIGHT = 26;
const SPARE_ROWS = 8;
const NARROW_PIXELS = 1000;

export interface Column<Row> {
  title: string;
  /** Pixels. Without it, the column shares what is left. One on the `right` grows to fit. */
  width?: number;
  /** Never cut short: the grid scrolls sideways instead. */
  whole?: boolean;
  /** Left out of a narrow grid. */
  minor?: boolean;
  right?: boolean;
  mono?: boolean;
  help?: string;
  cell: (row: Row) => ComponentChildren;
  /** What a Table sorts it by. */
  sort?: (row: Row) => number | bigint | string | null | undefined;
}

export interface GridProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string | number;
  selected?: string | number | null;
  /** Without `selected`: the row that is marked until the user picks one. */
  preselected?: string | number;
  /** By a click or the arrow keys. */
  onSelect?: (row: Row) => void;
  /** By Enter, a double click, or without `onSelect` a click. */
  onOpen?: (row: Row) => void;
  /** Scrolled into view whenever it changes. */
  reveal?: number;
  rowClass?: (row: Row) => string;
  nothing?: string;
}

interface Internals<Row> {
  scroller?: RefObject<HTMLDivElement>;
  onScroll?: () => void;
  /** For a list that holds only part of its rows: Home or End was pressed. */
  onEnd?: (end: "start" | "end") => void;
  heading?: (column: Column<Row>) => ComponentChildren;
  order?: (column: Column<Row>) => "ascending" | "descending" | undefined;
}

const classOf = <Row,>({ right, mono }: Column<Row>) =>
  `${right ? "right" : ""} ${mono ? "mono" : ""}`;

function trackOf<Row>({ title, width, right, whole, mono }: Column<Row>): string {
  if (!width) return whole || right ? "minmax(max-content, 1fr)" : "minmax(120px, 1fr)";
  // On a narrow page, bars give way first, then text; an address never does.
  const least = mono ? width : title ? width / 2 : width / 4;
  return right ? "max-content" : `minmax(${least}px, ${width}px)`;
}

function bringIntoView(element: HTMLElement, index: number, centred: boolean): void {
  const top = index * ROW_HEIGHT;
  const room = element.clientHeight - HEAD_HEIGHT - ROW_HEIGHT;
  if (top >= element.scrollTop && top <= element.scrollTop + room) return;
  if (centred) element.scrollTop = ROW_HEIGHT * (index - Math.floor(room / ROW_HEIGHT / 2));
  else element.scrollTop = top < element.scrollTop ? top : top - room;
}

export function Grid<Row>(props: GridProps<Row> & Internals<Row>): JSX.Element {
  const { rows, keyOf, onSelect, onOpen, reveal } = props;
  const own = useRef<HTMLDivElement>(null);
  const scroller = props.scroller ?? own;
  const { width, height } = useSize(scroller);
  const columns = props.columns.filter(({ minor }) => !minor || !width || width >= NARROW_PIXELS);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState<string | number | null>(null);
  const id = useId();
  const selected = props.selected === undefined ? (cursor ?? props.preselected) : props.selected;

  useLayoutEffect(() => {
    if (scroller.current && reveal != null && reveal >= 0)
      bringIntoView(scroller.current, reveal, true);
  }, [reveal]);

  function select(row: Row): void {
    setCursor(keyOf(row));
    onSelect?.(row);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || !(onSelect || onOpen) || !scroller.current) return;
    const page = Math.floor(height / ROW_HEIGHT) - 2;
    const steps: Record<string, number | undefined> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    const step = steps[event.key];
    if (step == null) return;
    event.preventDefault();
    if (props.onEnd && !Number.isFinite(step)) return props.onEnd(step < 0 ? "start" : "end");
    const now = rows.findIndex((row) => keyOf(row) === selected);
    const from = now < 0 ? Math.floor(scrolled / ROW_HEIGHT) - 1 : now;
    const index = Math.max(0, Math.min(rows.length - 1, from + step));
    const row = rows[index];
    if (!row) return;
    bringIntoView(scroller.current, index, false);
    select(row);
    if (step === 0) onOpen?.(row);
  }

  function onClick(row: Row): void {
    if (!getSelection()?.isCollapsed) return; // the user is selecting text to copy
    select(row);
    if (!onSelect) onOpen?.(row);
  }

  const count = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(
    0,
    Math.min(Math.floor(scrolled / ROW_HEIGHT) - SPARE_ROWS, rows.length - count),
  );
  return (
    <div
      ref={scroller}
      class={onSelect || onOpen ? "grid picks" : "grid"}
      role="grid"
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={selected == null ? undefined : id}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => {
        setScrolled(event.currentTarget.scrollTop);
        props.onScroll?.();
      }}
    >
      <div class="tracks" style={{ gridTemplateColumns: columns.map(trackOf).join(" ") }}>
        <div class="head" role="row">
          {columns.map((column) => (
            <div
              role="columnheader"
              class={column.right ? "right" : ""}
              style={column.right && column.width ? { "--least": `${column.width}px` } : undefined}
              title={column.help}
              aria-sort={props.order?.(column)}
            >
              {props.heading?.(column) ?? column.title}
            </div>
          ))}
        </div>
        <div
          role="rowgroup"
          style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}
        >
          {rows.slice(first, first + count).map((row, i) => (
            <div
              key={keyOf(row)}
              id={keyOf(row) === selected ? id : undefined}
              class={props.rowClass?.(row)}
              role="row"
              aria-rowindex={first + i + 2}
              aria-selected={keyOf(row) === selected}
              onClick={() => onClick(row)}
              onDblClick={() => onSelect && onOpen?.(row)}
            >
              {columns.map((column) => {
                const content = column.cell(row);
                const long = typeof content === "string" && content.length > 16;
                return (
                  <div role="gridcell" class={classOf(column)} title={long ? content : undefined}>
                    {content}
                  </div>
                );
              })}
            </div>
          ))}
        </div>
      </div>
      {rows.length === 0 && props.nothing && <div class="nothing">{props.nothing}</div>}
    </div>
  );
}
