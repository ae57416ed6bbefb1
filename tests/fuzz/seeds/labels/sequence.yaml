- name: "a\xe9"
  id: 0
- name: it''s
  id: 1 # b
