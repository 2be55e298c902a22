# ResNet-18, after ./dev models. For accuracy, set mode: full and give folders of ImageNet pictures:
#   inputs: val/, labels: val/labels.csv, calibration: train/
workload:
  model: ../build/models/resnet18.onnx
  preprocess: {resize: 256, crop: 224, scale: 1/255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
mode: timing
