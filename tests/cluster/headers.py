"""usage: headers.py SEED COUNT

Writes batch scripts with odd #SBATCH lines, and fails where `gpu-policy explain` reads one
otherwise than the real sbatch, which lists the options that it found when it is verbose.
"""

import json
import random
import re
import subprocess
import sys

# Options that take any text, by the names that both programs show them under.
TEXT_OPTIONS = {"account": "-A", "constraint": "-C", "qos": "-q", "reservation": "--reser"}
PIECES = ["a", "b7", "é", "=", "-c", "$x", ":", "hetjob", "#", "\\#", "\\\\", "\\ ", "\\\t", "\\",
          '\\"', '""', "''", '"a b"', "'a #b'", '"a\'b"', "'a\\'b'", '"a\\b"', '"hetjob"', "'"]
BLANKS = [" "] * 6 + ["\t", "  ", "\r", "\f"]
STARTS = ["#SBATCH "] * 12 + ["#SBATCH", "#SBATCH\t", "#SLURM ", "#sbatch ", " #SBATCH ",
                              "##SBATCH ", "# SBATCH ", "#SBATCH hetjob ", "#SBATCH PackJob "]
OTHER_LINES = ["", " \t", "# text", "  # text\r#SBATCH -A x", "true", "#SBATCH", "#SBATCH hetjob"]

Components = list[dict[str, str]]


def option(draw: random.Random) -> str:
    name, short = draw.choice(list(TEXT_OPTIONS.items()))
    value = "".join(draw.choice(PIECES if draw.random() < 0.5 else "xyz")
                    for _ in range(draw.randint(1, 3)))
    spellings = [f"--{name}={value}", f"--{name} {value}", f"{short} {value}", f'"--{name}"={value}',
                 f"--{name}\n#SBATCH {value}", f"-HJ {value}"]
    return draw.choice(spellings)


def script(draw: random.Random) -> str:
    lines = ["#!/bin/sh"]
    for _ in range(draw.randint(1, 3)):
        if draw.random() < 0.2:
            lines.append(draw.choice(OTHER_LINES))
        options = [option(draw) for _ in range(draw.randint(1, 2))]
        lines.append(draw.choice(STARTS) + draw.choice(BLANKS).join(options))
    return "\n".join(lines) + draw.choice(["\n", ""])


def run(command: list[str], text: str) -> tuple[str, str]:
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    return done.stdout.decode(), done.stderr.decode()


def read_by_sbatch(text: str) -> Components | None:
    said = run(["sbatch", "--verbose", "--test-only", "--partition=none"], text)[1]
    lists = re.findall(r"defined options(.*?)end of defined options", said, re.S)
    if "allocation failure" not in said:  # the controller never saw it
        return None
    found = [re.findall(r"(?m)^sbatch: (\S+) *: (.*)$", each) for each in lists]
    return [{name: value for name, value in each if name in TEXT_OPTIONS} for each in found]


def read_by_explain(text: str) -> Components | None:
    printed, said = run(["gpu-policy", "explain", "--offline", "--json", "--", "-"], text)
    if not printed or "will not take" in said:
        return None
    whole = json.loads(printed)
    return [{name[2:]: value for name, value in each["options"].items() if name[2:] in TEXT_OPTIONS}
            for each in whole["components"] or [whole]]


def main(seed: int, count: int) -> int:
    draw = random.Random(seed)
    taken = differences = 0
    for text in (script(draw) for _ in range(count)):
        theirs, ours = read_by_sbatch(text), read_by_explain(text)
        taken += theirs is not None
        if theirs != ours:
            differences += 1
            print(f"{text!r}\n  sbatch:  {theirs}\n  explain: {ours}")
    print(f"{count} scripts, {taken} taken by sbatch, {differences} read otherwise")
    return differences > 0 or not count // 4 < taken < count


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
