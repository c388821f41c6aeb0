stages:
  fingerprint:
    cmd: okt stage fingerprint
    always_changed: true
    outs:
      - data/interim/fingerprints: {cache: false}
  toy_read:
    cmd: okt stage toy_read
    params: [snapshot]
    deps: [data/interim/fingerprints/toy_read, data/raw]
    outs:
      - data/interim/students.txt: {persist: true}
  toy_train:
    cmd: okt stage toy_train
    meta: {trains: true}
    params: [seed]
    deps: [data/interim/fingerprints/toy_train, data/interim/students.txt, data/corpus]
    outs:
      - data/models/toy.txt
      - data/embeddings: {remote: embeddings}
