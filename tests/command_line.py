"""Running a verb in this process."""

import json

from tallygate.cli.main import main


def run_verb(capsys, *words):
    """The exit status, and the JSON if that was asked for and given, or else all the text."""
    status = main(list(map(str, words)))
    out, err = capsys.readouterr()
    return status, json.loads(out) if "--json" in words and out else out + err
