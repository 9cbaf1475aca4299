"""The command line. It only parses and prints; each command imports its work when it runs."""

import atexit
import errno
import gc
import os
import sys
from importlib import import_module

import click

from lerobot_port.cli.arguments import refuse_repeats, refuse_secret_urls
from lerobot_port.cli.helping import write_jobs
from lerobot_port.cli.refusals import Refusal
from lerobot_port.cli.wrapping import harmless, screen_width, wrap
from lerobot_port.errors import PortError
from lerobot_port.redaction import redact
from lerobot_port.version import __version__

_MODULES = {
    "demo": "converting",
    "sources": "inspecting",
    "inspect": "inspecting",
    "convert": "converting",
    "verify": "converting",
    "respace": "converting",
    "select": "curating",
    "split": "curating",
    "merge": "curating",
    "overlap": "curating",
    "mix": "curating",
    "search": "searching",
    "audit": "auditing",
    "promote": "auditing",
    "lineage": "auditing",
    "report": "sharing",
    "export": "sharing",
    "push": "sharing",
}
_OS_REMEDIES = {
    errno.ENOSPC: "Free some space and rerun the same command; finished work is kept.",
    errno.EDQUOT: "Free some space and rerun the same command; finished work is kept.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name) if name in _MODULES else None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        write_jobs(formatter)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_secret_urls(command, rest)
            refuse_repeats(command, ctx, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except PortError as error:
            raise Refusal(error) from error
        except click.ClickException as error:  # Click repeats the argument that it refuses.
            vars(error)["message"] = "\n".join(wrap(harmless(redact(error.message)), screen_width()))
            raise
        except BrokenPipeError:
            raise
        except OSError as error:
            remedy = _OS_REMEDIES.get(error.errno or 0, "Check that the path exists and that you may use it.")
            problem = f"Cannot use {error.filename}: {error.strerror}." if error.filename else str(error)
            raise Refusal(PortError(problem, remedy)) from error
        except KeyboardInterrupt:
            click.echo("\nStopped. Rerun the same command to go on.", err=True)
            sys.exit(130)


@click.group(
    cls=_Commands,
    commands=dict.fromkeys(_MODULES),  # click suggests the nearest of these names
    options_metavar="[--version]",
    subcommand_metavar="COMMAND [--help] [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def commands() -> None:
    """Convert, check and mix robot-learning data, with the meaning of every number."""


class _NoPandas:
    """An import hook under which pandas counts as not installed."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _start_arrow_without_pandas() -> None:
    """Arrow imports pandas at its first array if it can, which takes as long as all our own imports. It tries once."""
    import pyarrow as pa

    sys.meta_path.insert(0, hook := _NoPandas())
    pa.array([0]).to_numpy()
    sys.meta_path.remove(hook)


def main() -> None:
    # The work is spread over processes; a BLAS thread pool in each would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # spares the exit a last walk over every object
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    if _MODULES.get(command, "inspecting") != "inspecting" and not {"-h", "--help"} & {*sys.argv}:
        _start_arrow_without_pandas()
    commands(prog_name="lerobot-port")
