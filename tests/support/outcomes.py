"""Short forms of verdicts and of a command's output."""

import json


def reasons(verdict):
    return [finding.reason for finding in verdict.findings]


def rows(result):
    return [json.loads(line) for line in result.out.splitlines()]
