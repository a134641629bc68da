studies: config/studies/*.yaml
