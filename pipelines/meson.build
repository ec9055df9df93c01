live_preview = executable('live-preview', 'live-preview.c',
  dependencies: [gst_dep, dependency('gstreamer-controller-1.0', include_type: 'system')])
