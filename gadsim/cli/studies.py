"""The `study` command."""

from argparse import Namespace

from gadsim.checks import checked_seed
from gadsim.studies.catalogue import STUDIES, load_study


def study(options: Namespace) -> None:
    """Run one study, or list them all."""
    if options.name is None:
        for name, summary in STUDIES.items():
            print(f"{name:15}{summary}")
        return

    from gadsim.cli.shared import Output, cluster, file_stem

    output, seed = Output(options), checked_seed(options.seed)
    module = load_study(options.name)
    with cluster(options):
        table = module.run(seed, options.n_jobs, options.progress)
    stem = file_stem(f"study_{options.name}", {"seed": seed}, {"seed": 0})
    output.table(stem, table)
    output.figure(stem, module.draw(table))
