"""The part of GitHub's expression language that the action and the examples use."""

from __future__ import annotations

import json
import re
from typing import Any

TOKEN = re.compile(r"\s*('[^']*'|==|!=|&&|\|\||[!()]|[A-Za-z_][\w.-]*)")
STATUS = re.compile(r"\b(always|cancelled|success)\(")


def render(template: object, contexts: dict[str, Any]) -> str:
    """Fill in every `${{ }}`."""
    return re.sub(r"\$\{\{(.*?)\}\}", lambda it: text(evaluate(it[1], contexts)), text(template))


def holds(condition: str, contexts: dict[str, Any]) -> bool:
    """An `if` that names no status function also needs every earlier step to have passed."""
    condition = condition.removeprefix("${{").removesuffix("}}")
    if not STATUS.search(condition):
        condition = f"success() && ({condition})"
    return bool(evaluate(condition, contexts))


def text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def evaluate(expression: str, contexts: dict[str, Any]) -> Any:
    assert not TOKEN.sub("", expression).strip(), f"cannot read {expression!r}"
    tokens: list[str] = TOKEN.findall(expression)

    def accept(token: str) -> bool:
        return tokens[:1] == [token] and bool(tokens.pop(0))

    def either() -> Any:
        value = both()
        while accept("||"):
            other = both()
            value = value or other
        return value

    def both() -> Any:
        value = comparison()
        while accept("&&"):
            other = comparison()
            value = value and other
        return value

    def comparison() -> Any:
        value = operand()
        for operator, when_equal in (("==", True), ("!=", False)):
            if accept(operator):
                return (text(value).lower() == text(operand()).lower()) == when_equal
        return value

    def parenthesised() -> Any:
        value = either()
        assert accept(")"), expression
        return value

    def operand() -> Any:
        if accept("!"):
            return not operand()
        if accept("("):
            return parenthesised()
        token = tokens.pop(0)
        if token.startswith("'"):
            return token[1:-1]
        if token == "toJSON" and accept("("):
            return json.dumps(parenthesised())
        if accept("(") and accept(")"):
            return {"always": True, "cancelled": False, "success": contexts["success"]}[token]
        context, *keys = token.split(".")
        value = contexts[context]
        for key in keys:
            value = (value or {}).get(key)
        return value

    result = either()
    assert not tokens, f"cannot read {expression!r}"
    return result
