logging:
  trace_capture: {level: full}
