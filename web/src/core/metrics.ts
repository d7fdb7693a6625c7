/** The views' numbers, typed and labelled by the declaration that the program itself reads. */
import declared from "../../../src/base/metrics.json";
import type { Figure, Unit } from "./figure";

type Declared = typeof declared;
type Head<Key> = Key extends `${infer First}.${string}` ? First : Key;
type Under<Group, First extends string> = {
  [Key in keyof Group as Key extends `${First}.${infer Rest}` ? Rest : never]: Group[Key];
};

/** Keys such as "per_run.cycles.mean" as the nested objects that a view sends. */
type Nested<Group> = {
  [First in Head<keyof Group> & string]: First extends keyof Group
    ? Group[First] extends { plain: boolean }
      ? number
      : Figure
    : Nested<Under<Group, First>>;
};

/** The numbers in a row of one of the views' tables. */
export type Row<Table extends Exclude<keyof Declared, "core">> = Nested<Declared[Table]>;

/** Some of the numbers that are in no table. */
export type Core<Key extends keyof Nested<Declared["core"]>> = Pick<Nested<Declared["core"]>, Key>;

export type CoreKey = keyof Declared["core"];

export const labelOf = (key: CoreKey): string => declared.core[key].label;

export function unitOf(key: CoreKey): Unit {
  const { unit } = declared.core[key];
  return unit === "cycles" ? "count" : (unit as Unit);
}
