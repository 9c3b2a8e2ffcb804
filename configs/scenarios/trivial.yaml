# One trivial event before the crash: the default.
scenario:
  parameters: []
