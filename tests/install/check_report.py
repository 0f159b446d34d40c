"""Checks the JSON report of an example on standard input: its tests catch some mutants, not all."""

import json
import sys

report = json.load(sys.stdin)
counts = report["counts"]
if report["partial"] or counts["error"] or not counts["killed"] or not counts["survived"]:
    sys.exit(f"{sys.argv[1]}: expected a complete run with kills and survivors, but got {counts}")
print(f"{sys.argv[1]}: {report['score']}% of {counts['in_scope']} mutants")
