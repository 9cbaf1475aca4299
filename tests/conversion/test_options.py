import inspect
from dataclasses import fields

import pytest

import lerobot_port
from lerobot_port.cli import converting
from lerobot_port.conversion.options import ConvertOptions


@pytest.mark.parametrize("command", [converting.convert, converting.verify, converting.respace])
def test_a_function_spells_out_and_documents_every_option_of_its_command(command):
    function = getattr(lerobot_port, command.name)
    parameters = inspect.signature(function).parameters
    assert set(parameters) == {option.name for option in command.params} - {"as_json", "verbose"}
    assert [name for name in parameters if name not in function.__doc__] == []


def test_convert_has_the_defaults_that_inspect_and_verify_assume():
    parameters = inspect.signature(lerobot_port.convert).parameters
    assert (
        ConvertOptions(**{each.name: parameters[each.name].default for each in fields(ConvertOptions)})
        == ConvertOptions()
    )
