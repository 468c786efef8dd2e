"""Printing measurements beside their baselines."""

import statistics


def spread(samples):
    """The median and the 99th percentile."""
    return statistics.median(samples), sorted(samples)[int(0.99 * len(samples))]


def report(measure, unit, ours, baseline, at_most):
    """Prints one row from two lists of samples, and fails if the ratio of their medians is over `at_most`."""

    def figure(samples):
        median, p99 = spread(samples)
        return f"{median:.4g} {unit}" + (f" (p99 {p99:.4g}, n={len(samples)})" if len(samples) > 1 else "")

    ratio = spread(ours)[0] / spread(baseline)[0]
    verdict = f"1/{1 / ratio:.3g} of it, target 1/{1 / at_most:.3g}"
    print(f"\n{measure}: {figure(ours)}; baseline {figure(baseline)}; {verdict}")
    assert ratio <= at_most
