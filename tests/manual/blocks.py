"""What each kind of code block has to show."""

from __future__ import annotations

import json
import re
import subprocess
from functools import lru_cache

from manual.desk import Desk
from manual.page import Block, Stale
from sandbox.system import PROJECT, build_folder

SHOWN_ONLY = ("text", "ini", "lua", "c")


def _check_json(block: Block, desk: Desk) -> None:
    try:
        value = json.loads(block.text)
    except ValueError as error:
        raise Stale(f"this is not JSON: {error}") from error
    if "output" in block.marks:
        return
    if isinstance(value, dict) and "version" in value:
        desk.use_policy(block.text)
    else:
        desk.use_policy(json.dumps({**desk.policy(), "rules": value}, indent=2))


def _plain(output: str) -> str:
    lines = [line.rstrip() for line in output.strip().splitlines()]
    return re.sub(r"(?i)\b(job|allocation) \d+", r"\1 N", "\n".join(lines))


def _matches(shown: str, printed: str) -> bool:
    """A line of nothing but dots may also stand for no line at all."""
    pattern = ""
    for line in _plain(shown).split("\n"):
        parts = [re.escape(part) for part in line.split("...")]
        pattern += r"(.*\n)?" if line.strip() == "..." else ".*".join(parts) + r"\n"
    return re.fullmatch(pattern, _plain(printed) + "\n", re.DOTALL) is not None


def _check_session(block: Block, desk: Desk) -> None:
    if not block.text.startswith("$ "):
        raise Stale("a console block starts with a command, after '$ '")
    for step in re.split(r"(?m)^\$ ", block.text)[1:]:
        command, shown = re.split(r"(?<![\\|])\n", step, maxsplit=1)
        result = desk.run(command)
        if not (_matches(shown, result.stdout) if shown.strip() else result.returncode == 0):
            raise Stale(f"$ {command}\nexits {result.returncode}, and prints:\n{result.stdout}")
    desk.end_jobs()


@lru_cache(maxsize=None)
def _makefiles() -> str:
    return "".join(path.read_text() for path in [PROJECT / "Makefile", *PROJECT.glob("*/*.mk")])


def _check_make(words: list[str]) -> None:
    for word in words:
        name, is_variable, _ = word.partition("=")
        known = rf"\b{name}\b" if is_variable else rf"(?m)^([\w-]+ )*{re.escape(word)}( [\w-]+)*:"
        if re.match(r"[A-Za-z]", word) and not re.search(known, _makefiles()):
            raise Stale(f"the Makefile knows no {name}")


def _check_call(subcommand: str, words: list[str]) -> None:
    command = [str(build_folder() / "gpu-policy"), subcommand, "--help"]
    usage = subprocess.run(command, capture_output=True, text=True)
    if usage.returncode:
        raise Stale(usage.stderr)
    for word in words[: words.index("--")] if "--" in words else words:
        if word.startswith("--") and word.partition("=")[0] not in usage.stdout.split():
            raise Stale(f"gpu-policy {subcommand} has no option {word}")


def _check_script(block: Block) -> None:
    parsed = subprocess.run(["bash", "-n"], input=block.text, capture_output=True, text=True)
    if parsed.returncode:
        raise Stale(parsed.stderr)
    text = re.sub(r"#.*", "", block.text.replace("\\\n", " "))
    for words in re.findall(r"(?m)(?:^|sudo|&&|;) *make +([^\n|&;>]*)", text):
        _check_make(re.sub(r'"[^"]*"', "", words).split())
    for subcommand, words in re.findall(r"(?<![\w-])gpu-policy +(\S+)([^\n|&;>]*)", text):
        _check_call(subcommand, words.split())


def check_block(block: Block, desk: Desk) -> None:
    for mark in block.marks:
        if mark.startswith("file="):
            (desk.folder / mark.removeprefix("file=")).write_text(block.text)
    if block.language == "policy":
        desk.use_policy((PROJECT / block.text).read_text())
    elif block.language == "json":
        _check_json(block, desk)
    elif block.language == "console":
        _check_session(block, desk)
    elif block.language == "sh":
        _check_script(block)
    elif block.language not in SHOWN_ONLY:
        languages = ", ".join(["json", "console", "sh", *SHOWN_ONLY])
        raise Stale(f"a code block is closed, and names one of {languages}")
