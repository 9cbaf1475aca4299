"""What `--help` shows: the commands by job, and a long command's options by topic."""

import click

JOBS = {
    "Bring data in": {
        "demo": "Try everything offline, on synthetic data",
        "sources": "List the datasets that are known by name",
        "inspect": "Show what a source, dataset or recipe holds and means",
        "convert": "Convert a source, or a whole recipe, into LeRobotDataset",
    },
    "Check it": {
        "audit": "Find bad episodes, and see whether a robot can follow",
        "report": "See and play a dataset in the browser",
        "verify": "Check that the files are whole and match their source",
        "overlap": "Look for recordings that two datasets share",
    },
    "Choose what to train on": {
        "search": "Find episodes by words, a video or an example",
        "select": "Copy some episodes to a new dataset",
        "split": "Divide a dataset into train and val, without leaks",
        "merge": "Join datasets whose numbers mean the same",
        "respace": "Put a dataset in another action space",
        "mix": "Check a recipe, and show what is drawn from each source",
    },
    "Hand it on": {
        "export": "Write what another trainer, or a robot, needs",
        "push": "Upload a dataset to the Hugging Face Hub",
    },
}
_FOOTER = "To train, run lerobot-port-train. For a release: promote, lineage."

_TOPICS = {
    "What to read": "split spec fps cameras fields join outcome limit annotations skip_damaged leave_out dry_run",
    "Actions": "space actions action_field hand pinch frame",
    "Video": "rename_cameras resize image_fit video crf quality channel_order skip_frame_check",
    "Rights": "release licence",
    "Rerunning": "prune repair",
    "Many cores or machines": "workers executor rank world_size finalize",
}
_MOST_UNGROUPED = 24


def write_jobs(formatter: click.HelpFormatter) -> None:
    for job, summaries in JOBS.items():
        formatter.write_heading(job)
        with formatter.indentation():
            formatter.write_dl([(f"{name:8}", summary) for name, summary in summaries.items()])
    formatter.write_text(_FOOTER)


class TopicalCommand(click.Command):
    """A command whose help sorts the options under headings, if it has many."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        if len(options) <= _MOST_UNGROUPED:
            return super().format_options(ctx, formatter)
        topics = {name: topic for topic, names in _TOPICS.items() for name in names.split()}
        for topic in [*_TOPICS, "Other options"]:
            own = (each for each in options if topics.get(each.name or "", "Other options") == topic)
            if records := [record for each in own if (record := each.get_help_record(ctx))]:
                with formatter.section(topic):
                    formatter.write_dl(records)
