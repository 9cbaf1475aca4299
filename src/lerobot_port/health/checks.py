"""Each check of a dataset's health: what it means, and what to do about it.

What is usual is learnt from the episodes without a problem. Where the name leaves it open, a finding is a problem if:

- `dead_dimension`: the arm, or one value of it, moves and is never commanded. An unused value is a note.
- `jump`: one step is far larger than its neighbours and than the usual fast ones. Wrapping angles are no jumps.
- `not_following`: the motion fits the commands far worse than usual, or goes against them. In 16 steps, a note.
- `unusual_lag`: the best lag is 2 or more steps from the usual one, or the usual one is over 0.6 s or well below 0.
- `reversed_gripper`: command and measurement disagree with the spec, or else with most episodes.
- `idle`: one pause takes 40% more of the episode than is usual. A pause of 2 s is a note.
- `frozen_camera`: one image lasts through much of the robot's motion.
- `scene_cut`: two successive frames differ far more than their neighbours. A slight cut, or one at an end, is a note.
- `blank_instruction`, `junk_instruction`: other episodes have a real instruction. Otherwise it is a note.
- `odd_length`: an outlier is under 0.4 or over 3.5 times the usual length of its task.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class HealthCheck:
    title: str
    means: str
    advice: str


CHECKS = {
    "unreadable": HealthCheck(
        "Unreadable",
        "An episode's rows or frames are missing or damaged, so loading it fails.",
        "Restore the files from a good copy, or drop the episodes.",
    ),
    "not_finite": HealthCheck(
        "NaN or infinity",
        "An action or state holds NaN or infinity, which ruins the loss and the statistics.",
        "Drop the episodes.",
    ),
    "dead_dimension": HealthCheck(
        "Dead dimension",
        "A value of the action or state never changes within an episode, so a policy learns nothing from it.",
        "If the task does not use it, ignore this. Otherwise convert again from the field that holds it.",
    ),
    "stuck_dimension": HealthCheck(
        "Stuck dimension",
        "One value stays exactly the same while the robot moves, although it keeps changing in other episodes.",
        "Check that sensor or controller, and drop the episodes.",
    ),
    "frozen_state": HealthCheck(
        "Frozen state",
        "The state repeats exactly while the commands go on, so the recorder lost the robot.",
        "Drop the episodes.",
    ),
    "jump": HealthCheck(
        "Jump",
        "A value changes far more in one step than the robot could, as after a glitch or lost steps.",
        "Look at that step, and drop the episode if the robot did not move so.",
    ),
    "not_following": HealthCheck(
        "Motion does not follow",
        "The robot's measured motion is not what the actions command, so a policy would learn the wrong commands.",
        "Drop the episodes. If all have it, convert again from the field that holds the commands.",
    ),
    "unusual_lag": HealthCheck(
        "Unusual lag",
        "The motion follows the commands sooner or later than usual, so actions and observations are out of step.",
        "Check the recorder's clocks, and drop the episodes.",
    ),
    "reversed_gripper": HealthCheck(
        "Reversed gripper",
        "The gripper opens when it is told to close, so its command or its measurement is the wrong way round.",
        "Drop the episodes. If all have it, state the true `open` and `closed` values in a spec.",
    ),
    "idle": HealthCheck(
        "Idle stretch",
        "The robot stands still for a long time, which teaches a policy to stall.",
        "Load with skip_idle, which leaves the pauses out, and drop episodes in which nothing happens.",
    ),
    "frozen_camera": HealthCheck(
        "Frozen camera",
        "A camera repeats one image while the robot moves.",
        "Drop the episodes, or leave that camera out.",
    ),
    "black_camera": HealthCheck(
        "Black camera",
        "A camera shows black or one flat colour, and is not marked as absent.",
        "Drop the episodes, or leave that camera out.",
    ),
    "scene_cut": HealthCheck(
        "Scene cut",
        "The image changes to another scene from one frame to the next, as where two recordings were joined.",
        "Look at that step, and drop the episode.",
    ),
    "blank_instruction": HealthCheck(
        "Blank instruction",
        "An episode has no instruction, so a policy that follows language cannot tell what it shows.",
        "Add the instructions, or drop the episodes if your policy follows language.",
    ),
    "junk_instruction": HealthCheck(
        "Junk instruction",
        "An instruction is a placeholder or stray keys, and describes no task.",
        "Write the instructions anew, or drop the episodes if your policy follows language.",
    ),
    "odd_length": HealthCheck(
        "Odd length",
        "An episode is far shorter or longer than the others, as when a recording is aborted or left running.",
        "Watch the episodes, and drop those that do not show the whole task.",
    ),
    "duplicate": HealthCheck(
        "Duplicate",
        "An episode is a copy of another, so it counts twice and may leak into a validation split.",
        "Drop the copies. The longest of each is not listed, and stays.",
    ),
}
