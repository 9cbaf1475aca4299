format: 1
id: egodex
title: EgoDex
homepage: https://github.com/apple/ml-egodex
location: https://ml-site.cdn-apple.com/datasets/egodex
embodiment: human_hands
rights: egodex

references:
  paper: https://arxiv.org/abs/2505.11709v3
  loader: https://github.com/apple/ml-egodex/blob/main/simple_dataset.py
  episodes: https://github.com/utxg0el/egodexrobotics/tree/5ad2c383333a/video_learning_samples

rate_hz: {value: 30, evidence: stated, source: paper, note: No timestamps are recorded.}

cameras:
  camera:
    role:
      value: head
      evidence: stated
      source: paper
      note: Synthesised from several headset cameras, so projected joints do not match the picture exactly.
    channel_order: {value: rgb, evidence: derived, source: loader}

# Every field is a 4x4 pose. Indices 3, 7 and 11 are its translation; 0, 4, 8 and 1, 5, 9 its first two columns.
states:
  hands:
    origin: {value: measured, evidence: stated, source: paper}
    parts: &hands
      left_wrist_position: &point
        field: transforms/leftHand
        indices: [3, 7, 11]
        names: [x, y, z]
        quantity: {value: position, evidence: derived, source: loader}
        mode: &absolute {value: absolute, evidence: derived, source: loader}
        unit: {value: m, evidence: derived, source: paper}
        frame: &origin
          value: recording_origin
          evidence: stated
          source: loader
          note: On the floor, fixed when a recording session starts. Positions of different sessions do not compare.
        up_axis: &up {value: +y, evidence: measured, source: episodes, note: The direction from hip to neck.}
        tracked_point: {value: wrist, evidence: stated, source: paper}
        side: &left {value: left, evidence: stated, source: paper}
      left_wrist_rotation: &rotation
        field: transforms/leftHand
        indices: [0, 4, 8, 1, 5, 9]
        names: [r11, r21, r31, r12, r22, r32]
        quantity: {value: rotation, evidence: derived, source: loader}
        mode: *absolute
        unit: {value: none, evidence: derived, source: loader}
        frame: *origin
        up_axis: *up
        rotation: {value: columns_6d, evidence: derived, source: loader}
        tool_axes:
          value: {fingers: +x, opening: +z}
          evidence: measured
          source: episodes
          note: The knuckles lie along +x and the palm faces +y. Across the hand, thumb and index tip part mostly along z.
        side: *left
      left_thumb_tip:
        <<: *point
        field: transforms/leftThumbTip
        tracked_point: &thumb {value: thumb_tip, evidence: stated, source: paper}
      left_index_tip:
        <<: *point
        field: transforms/leftIndexFingerTip
        tracked_point: &index {value: index_tip, evidence: stated, source: paper}
      left_middle_tip:
        <<: *point
        field: transforms/leftMiddleFingerTip
        tracked_point: &middle {value: middle_tip, evidence: stated, source: paper}
      left_ring_tip:
        <<: *point
        field: transforms/leftRingFingerTip
        tracked_point: &ring {value: ring_tip, evidence: stated, source: paper}
      left_little_tip:
        <<: *point
        field: transforms/leftLittleFingerTip
        tracked_point: &little {value: little_tip, evidence: stated, source: paper}
      right_wrist_position:
        <<: *point
        field: transforms/rightHand
        side: &right {value: right, evidence: stated, source: paper}
      right_wrist_rotation:
        <<: *rotation
        field: transforms/rightHand
        tool_axes:
          value: {fingers: -x, opening: +z}
          evidence: measured
          source: episodes
          note: Not the left hand's axes. The knuckles lie along −x and the palm faces −y.
        side: *right
      right_thumb_tip: {<<: *point, field: transforms/rightThumbTip, tracked_point: *thumb, side: *right}
      right_index_tip: {<<: *point, field: transforms/rightIndexFingerTip, tracked_point: *index, side: *right}
      right_middle_tip: {<<: *point, field: transforms/rightMiddleFingerTip, tracked_point: *middle, side: *right}
      right_ring_tip: {<<: *point, field: transforms/rightRingFingerTip, tracked_point: *ring, side: *right}
      right_little_tip: {<<: *point, field: transforms/rightLittleFingerTip, tracked_point: *little, side: *right}
  camera:
    origin: {value: measured, evidence: stated, source: paper}
    parts:
      camera:
        field: transforms/camera
        quantity: {value: pose, evidence: derived, source: loader, note: Camera to origin; not its inverse.}
        mode: *absolute
        unit: {value: m, evidence: derived, source: paper}
        frame: *origin
        up_axis: *up
        tracked_point: {value: camera, evidence: derived, source: loader}
        rotation: {value: matrix_row_major, evidence: derived, source: loader}
        camera_axes: {value: opencv, evidence: measured, source: episodes, note: 'The hands lie along +z, and +y points to the floor.'}

actions:
  hands:
    origin: {value: achieved, evidence: stated, source: paper, note: The next frame's tracked pose.}
    control_mode: {value: none, evidence: stated, source: paper, note: There is no robot and no command.}
    state: hands
    next_row: true
    parts: *hands

notes:
  - text: >-
      The paper's 48-value action is in the current camera frame. This one is in the recording's origin frame, as the
      files are. transforms/camera is the camera's pose in that frame, with OpenCV axes.
    source: paper
  - text: >-
      A confidence of 0 means occluded, and the pose is still finite. A finger's confidence is relative to its wrist's.
      Episodes without confidences say nothing about tracking.
    source: paper
  - text: The instructions were written by a language model from the collectors' notes.
    source: paper
