export const AWKWARD_WORDS = [
  '',
  'two words',
  `"double" and 'single'`,
  '100% %h',
  '$HOME ${HOME} $$',
  ';',
  'ends in a backslash\\',
  '\\"',
  '<a> & é 🌳',
];

export const CONTROL_WORDS = ['one\nExecStartPre=/bin/false', 'tab\tand\rreturn'];
