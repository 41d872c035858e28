"""The result of `check` as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from stanbf.report.text import printable
from stanbf.workflow.check import CheckReport


def as_junit(report: CheckReport) -> str:
    """One test case for each check, which CI services can show."""
    root = Element("testsuites")
    failures = sum(not verdict.passed for verdict in report.checks)
    counts = {"tests": str(len(report.checks)), "failures": str(failures), "errors": "0"}
    suite = SubElement(root, "testsuite", counts, name="stanbf")
    for verdict in report.checks:
        case = SubElement(suite, "testcase", classname="stanbf", name=verdict.name, time=f"{verdict.seconds:.3f}")
        if verdict.problems:
            failure = SubElement(case, "failure", type=verdict.problems[0].code, message=verdict.problems[0].message)
            failure.text = "\n".join(f"[{problem.code}] {problem.message}" for problem in verdict.problems)
        if verdict.result:
            SubElement(case, "system-out").text = str(verdict.result)
    indent(root)
    return printable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n')
