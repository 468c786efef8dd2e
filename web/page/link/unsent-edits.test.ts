import assert from "node:assert/strict";
import { test } from "node:test";
import { UnsentEditStore } from "./unsent-edits";

class SharedStorage extends Map<string, string> {
  getItem = (key: string) => this.get(key) ?? null;
  setItem = (key: string, value: string) => void this.set(key, value);
  removeItem = (key: string) => void this.delete(key);
  key = (index: number) => [...this.keys()][index] ?? null;
  get length(): number {
    return this.size;
  }
}

function twoTabs() {
  const storage = new SharedStorage();
  return { storage, first: new UnsentEditStore(storage), second: new UnsentEditStore(storage) };
}

const codesOf = (tab: UnsentEditStore) => tab.all.map(({ codes }) => codes);

test("an edit that is made while others are being stored is kept, however many tabs hear of those", () => {
  const { first, second } = twoTabs();
  first.add("one", 5);
  const id = second.all[0]?.id ?? "";
  first.add("two", null);
  for (const tab of [second, first]) assert.equal(tab.confirm({ id, codes: 1, version: 6 }), false);
  assert.deepEqual(second.all, [{ id, base: 5, codes: ["one", "two"] }]);

  assert.equal(second.confirm({ id, codes: 2, version: 7 }), false);
  assert.deepEqual(codesOf(first), [["one", "two"]], "its own tab has yet to learn the number");
  assert.equal(first.confirm({ id, codes: 2, version: 7 }), true);
  assert.deepEqual([first.all, second.all], [[], []]);
});

test("tabs do not overwrite each other's edits", () => {
  const { storage, first, second } = twoTabs();
  first.add("one", 1);
  second.add("other", 1);
  first.add("two", 1);
  assert.deepEqual(codesOf(new UnsentEditStore(storage)).sort(), [["one", "two"], ["other"]]);
});

test("an edit is offered although storage is full", () => {
  const { storage, first } = twoTabs();
  storage.setItem = () => assert.fail("full");
  first.add("one", 1);
  assert.deepEqual(codesOf(first), [["one"]]);
});

test("edits that the first release left are delivered", () => {
  const { storage, first } = twoTabs();
  storage.setItem("unsent edits", '["old"]');
  assert.deepEqual(first.all, [{ id: "", base: 0, codes: ["old"] }]);
  first.confirm({ id: "", codes: 1, version: 2 });
  assert.equal(storage.size, 0);
});
