format: 1
plugin: splice
method: traces
classes:
- untouched
- edited
data:
  description: files.csv
  terms: not stated
  files: 20
  groups:
  - '0'
  - '1'
  - '2'
  - '3'
  - '4'
  - '5'
  - '6'
  - '7'
  - '8'
  - '9'
error_rates: []
conditions:
- A cut in audio shows only if the audio was AAC or MP3 before the edit, and was not resampled.
- Removed or frozen video frames show only in a shot with motion.
- The likelihood ratio holds for the mixture of edits and encodings in the training data.
- Edits were not concealed on purpose, as by cutting whole codec frames or by a dissolve.
parameters:
  ratio:
    weights:
    - 2.951800718638875
    offset: -3.1075737623845012
    lowest: -1.041392685158225
    highest: 1.041392685158225
  min_strength: 1.0
settings:
  audio: true
  video: true
seed: 0
versions:
  forensix: 0.1.0
  python: 3.14.8
  av: 19.2.0
  ffmpeg: '9.1'
  numpy: 2.6.0
  forensix-splice: 0.1.0
files: {}
