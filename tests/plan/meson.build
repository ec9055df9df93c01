test('plans',
  executable('plan-plans', 'examples.c', 'main.c', 'request.c', 'rules.c', 'taps.c',
    dependencies: core_dep),
  protocol: 'tap',
  suite: 'plan')
