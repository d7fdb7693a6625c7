import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { PathPicker } from "../ui/Picker";
import { Field } from "./fields";
import { change, list } from "./form";

const ELF_NAME = /(\.(elf|axf|out)|^[^.]*)$/i;

/** A field for each image, such as a bootloader and its application. Emptying one removes it. */
export function ElfSettings(): JSX.Element {
  const [adding, setAdding] = useState(false);
  const paths = list("elf");
  const shown = adding || !paths.length ? [...paths, ""] : paths;

  function replace(place: number, path: string): void {
    const changed = shown.map((old, i) => (i === place ? path : old)).filter(Boolean);
    setAdding(changed.length > 0 && !path && place === shown.length - 1);
    change({ elf: changed.length === 1 ? changed[0] : changed });
  }

  return (
    <>
      {shown.map((path, i) => {
        const label = i ? `ELF ${i + 1}` : "ELF";
        return (
          <Field key={i} label={label} wide>
            <div class="row">
              <PathPicker
                label={label}
                placeholder={
                  i ? "another image; N=FILE for core N" : "for names, lines and variables"
                }
                match={ELF_NAME}
                value={path}
                onInput={(value) => replace(i, value)}
              />
              {path && i === shown.length - 1 && (
                <button
                  class="quiet"
                  aria-label="Add an ELF"
                  title="Add an ELF"
                  onClick={() => setAdding(true)}
                >
                  +
                </button>
              )}
            </div>
          </Field>
        );
      })}
    </>
  );
}
