# For Scoria's chart. Put your registry in the image's name.
plugins:
- name: "@NAME@"
  image: REGISTRY/@NAME@:0.1.0
