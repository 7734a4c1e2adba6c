"""Seeded rules for the oracle's policy."""

from __future__ import annotations

from random import Random

from oracle.site import Site
from sandbox.hardware import Json


def fill(random: Random) -> Json:
    return {"fill": random.choice([["cpus"], ["memory"], ["cpus", "memory"], ["cpus", "tasks"]])}


def rule(random: Random, site: Site) -> Json:
    anywhere: list[Json] = [
        fill(random),
        {"max_cpus_per_gpu": random.choice([2, 3, 4, 8, 15])},
        {"max_memory_per_gpu": random.choice(["16G", "50G", "150G"])},
        {"min_cpus_per_gpu": 2},
        {"max_tasks_per_gpu": random.choice([1, 2, 4])},
        {"max_gpus_per_job": random.choice([2, 4, 6])},
        {"max_nodes": random.choice([1, 2])},
        {"max_time": random.choice(["1:00:00", "4:00:00"])},
        {"allowed_gpus_per_node": random.choice([[1, 2, 4], [2, 4], [1, 4, 8]])},
        {"whole_node": random.choice(["allow", "reject"])},
        {"forbid": [random.choice(["--mem", "--mem=0", "--mem-per-cpu", "--exclusive"])]},
        {"require": [random.choice(["--time", "--mem"])]},
        {"min_time": random.choice(["20", "45"])},
        {"min_gpus_per_job": random.choice([2, 3])},
        {"multi_node": random.choice(["fewest", "all_gpus"])},
        {"allow_cpus_per_gpu": random.choice([8, 16])},
        {"allow_memory_per_gpu": random.choice(["100G", "200G"])},
        {"links": "require"},
        {"links": "require"},
        {"max_cpus_without_gpu": random.choice([4, 12])},
        {"pairs": "off"},
        {"deny": "These GPUs are reserved."},
    ]
    whole_partition: list[Json] = [
        {"untyped": "reject"},
        {"default_model": random.choice(["a100", "v100"])},
        {"route": True},
        {"partition_list": "refuse"},
        {"without_gpu": random.choice(["reject", "add"])},
    ]
    matches: list[Json] = [
        {"partition": random.choice([*site.partitions, "[gl]*"])},
        {"job_type": random.choice(["batch", "interactive"])},
        {"model": random.choice([*site.models, "*100"])},
        {"node_type": random.choice(site.types).name},
    ]
    rule = random.choice(anywhere + whole_partition)
    match = random.choice(matches[:1] if rule in whole_partition else matches)
    scope = "when" if "deny" in rule else random.choice(["", "when", "when", "unless"])
    return {scope: match, **rule} if scope else rule


def adjust(random: Random) -> Json:
    return {"adjust": random.sample(["time", "cpus", "memory", "whole_node"], 3)}
