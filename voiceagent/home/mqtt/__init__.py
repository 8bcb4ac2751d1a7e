"""Devices on an MQTT broker: Zigbee2MQTT, Home Assistant style discovery, Tasmota, and declared topics."""
