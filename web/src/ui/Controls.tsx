import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { apiUrl, type Params } from "../core/api";
import { rangeParams } from "../core/query";
import { setParams, useRoute } from "../core/route";
import { Icon } from "./Icon";

interface SegmentsProps<T> {
  label: string;
  options: readonly (readonly [value: T, label: string])[];
  value: T;
  onChange: (value: T) => void;
  disabled?: (value: T) => boolean;
}

export function Segments<T>(props: SegmentsProps<T>): JSX.Element {
  return (
    <div class="segments" role="group" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <button
          type="button"
          aria-pressed={value === props.value}
          disabled={props.disabled?.(value)}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** A table's filter, which the URL keeps as `search`. */
export function Filter(): JSX.Element {
  return (
    <input
      type="search"
      aria-label="Filter"
      placeholder="Filter"
      value={useRoute().params.search ?? ""}
      onInput={(event) => setParams({ search: event.currentTarget.value })}
    />
  );
}

export function CopyButton({ text }: { text: () => string | Promise<string> }): JSX.Element {
  const [label, setLabel] = useState("Copy");
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(await text());
      setLabel("Copied");
    } catch {
      setLabel("Could not copy");
    }
    setTimeout(() => setLabel("Copy"), 2000);
  }
  return (
    <button class="quiet" onClick={copy}>
      <Icon name={label === "Copied" ? "check" : "copy"} />
      {label}
    </button>
  );
}

/** Downloads a view's table for the selected range. */
export function CsvLink({ view, params }: { view: string; params?: Params }): JSX.Element {
  const href = apiUrl(`view/${view}`, {
    ...rangeParams(useRoute().range),
    ...params,
    format: "csv",
  });
  return (
    <a class="button quiet" href={href} download={`${view}.csv`}>
      <Icon name="download" />
      CSV
    </a>
  );
}

export function Dialog(props: {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <div class="stack">
        <div class="row">
          <h2 class="spacer">{props.title}</h2>
          <button class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
            <Icon name="close" />
          </button>
        </div>
        {props.children}
      </div>
    </dialog>
  );
}
