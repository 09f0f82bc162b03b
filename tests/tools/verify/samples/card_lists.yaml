apiVersion: v1
kind: Node
metadata: {name: listed}
status: {allocatable: {cpu: 64, pods: 110, example.com/card: 8}}
---
apiVersion: example.com/v1
kind: CardList
metadata: {name: listed}
data: {cards: "c0,4,1000,100,Model,0,true:c1,4,1000,100,Model,0,true:"}
