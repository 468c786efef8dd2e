"""Checks the page as it is now: axe-core's rules, and the size of every text."""

from functools import cache
from pathlib import Path

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
SMALLEST_TEXT_PX = 12

# The frames hold sound and pictures, and no text or control.
VIOLATIONS = """async () => {
  const { violations } = await axe.run({ iframes: false, preload: false, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) =>
    nodes.slice(0, 3).map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}"""
SMALL_TEXT = """(least) => {
  const hasText = (element) => element.matches("input:not([type=range], [type=checkbox]), select, textarea")
    || [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim())
    || ["::before", "::after"].some((part) => /^".*\\w/.test(getComputedStyle(element, part).content));
  const found = [...document.body.querySelectorAll("*")]
    .filter((element) => element.checkVisibility({ visibilityProperty: true }) && hasText(element))
    .map((element) => {
      const scale = element.getScreenCTM?.()?.d ?? 1;
      return [element, parseFloat(getComputedStyle(element).fontSize) * scale];
    })
    .filter(([, size]) => size < least - 0.01)
    .map(([element, size]) => `${size.toFixed(1)} px in ${element.cloneNode().outerHTML.slice(0, 80)}`);
  return [...new Set(found)];
}"""


@cache
def axe_source():
    return AXE.read_text()


async def small_text(tab):
    return await tab.do(lambda page: page.evaluate(SMALL_TEXT, SMALLEST_TEXT_PX))


async def accessibility_findings(tab):
    def run_axe(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(f"() => {{ {axe_source()}\n}}")
        return page.evaluate(VIOLATIONS)

    return await tab.do(run_axe) + await small_text(tab)


async def assert_accessible(tab):
    findings = await accessibility_findings(tab)
    assert not findings, "\n".join(findings)
